"""The report: one page, with each table and figure also as files for a paper."""
