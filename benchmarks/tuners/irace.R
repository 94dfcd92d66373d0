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

if_present <- function(name) if (file.exists(name)) name else ""

# The t-test is irace's advice for a mean cost. It tests after whole rounds of the problems.
scenario <- defaultScenario(list(
  targetRunner = ask_for_run,
  instances = problems,
  maxExperiments = runs,
  seed = seed,
  testType = "t-test",
  firstTest = 2 * length(problems),
  eachTest = length(problems),
  configurationsFile = if_present("baseline.txt"),
  forbiddenFile = if_present("forbidden.txt"),
  logFile = "",
  quiet = TRUE
))
elites <- irace(scenario, parameters)
tell("winner", unlist(elites[1, parameters$names]))
