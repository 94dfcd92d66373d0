# One tuning by irace. The caller makes the runs: each request is a line out, each cost a line in.
suppressMessages(library(irace))

arguments <- commandArgs(trailingOnly = TRUE)
runs <- as.integer(arguments[1])
seed <- as.integer(arguments[2])
problems <- arguments[-(1:2)]

parameters <- readParameters("parameters.txt")
answers <- file("stdin", "r")

tell <- function(...) {
  cat("\nsymsweep", ..., "\n")
  flush(stdout())
}

ask_for_run <- function(experiment, scenario) {
  values <- unlist(experiment$configuration[parameters$names])
  tell("run", experiment$instance, experiment$seed, values)
  list(cost = as.numeric(readLines(answers, 1)))
}

# The t-test is irace's advice for a mean cost. All else is at its default.
scenario <- defaultScenario(list(
  targetRunner = ask_for_run,
  parameters = parameters,
  instances = problems,
  maxExperiments = runs,
  seed = seed,
  testType = "t-test",
  configurationsFile = if (file.exists("baseline.txt")) "baseline.txt" else "",
  logFile = "",
  quiet = TRUE
))
elites <- irace(scenario)
tell("winner", unlist(elites[1, parameters$names]))
