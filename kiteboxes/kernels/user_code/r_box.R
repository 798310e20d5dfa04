# Runs the code of an R box. r_box.py writes the file "request", and reads "reply" or "error".

SCALARS <- "graph_attributes"
CODE <- "<code>"

main <- function(folder) {
  for (locale in c("C.UTF-8", "en_US.UTF-8", ".UTF-8")) {
    if (!l10n_info()[["UTF-8"]]) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))
  }
  # The id 100000 should not be spelled 1e+05, and a stray plot should leave no file.
  options(scipen = 16, warn = 1, device = function(...) grDevices::pdf(NULL))
  tryCatch(answer(folder), error = function(error) {
    writeLines(enc2utf8(conditionMessage(error)), file.path(folder, "error"), useBytes = TRUE)
  })
  invisible()
}

answer <- function(folder) {
  request <- file(file.path(folder, "request"), "rb")
  code <- read_texts(request)
  page <- read_texts(request)
  set.seed(read_array(request, "integer"))
  given <- read_named(request, read_frame)
  outputs <- read_named(request, function(file) read_named(file, read_texts))
  close(request)
  set_variables(given)
  figure <- file.path(folder, "figure.png")
  if (page == "plot") grDevices::png(figure, width = 7, height = 5, units = "in", res = 144)
  last <- run(code, prints = page == "plot")
  grDevices::graphics.off()
  reply <- file(file.path(folder, "draft"), "wb")
  if (page == "html") write_texts(reply, html_of(last))
  for (variable in names(outputs)) {
    write_outputs(reply, variable, outputs[[variable]], given[[variable]])
  }
  close(reply)
  file.rename(file.path(folder, "draft"), file.path(folder, "reply"))
}

read_named <- function(file, read) {
  names <- read_texts(file)
  structure(lapply(names, function(name) read(file)), names = names)
}

read_frame <- function(file) {
  height <- read_array(file, "integer")
  structure(read_named(file, read_vector), class = "data.frame", row.names = .set_row_names(height))
}

# What is not given starts as a list, since an empty data frame takes no longer columns.
set_variables <- function(given) {
  variables <- list(vs = list(), es = list(), df = list(), graph_attributes = list())
  for (name in names(given)) {
    path <- strsplit(name, ".", fixed = TRUE)[[1]]
    if (length(path) == 2 && is.null(variables[[path[1]]])) variables[[path[1]]] <- list()
    variables[[path]] <- if (name == SCALARS) lapply(given[[name]], `[[`, 1) else given[[name]]
  }
  list2env(variables, globalenv())
}

# Returns the value of the last statement.
run <- function(code, prints) {
  lines <- strsplit(code, "\r?\n")[[1]]
  fail <- function(message, numbers) {
    numbers <- unique(pmin(numbers, length(lines)))
    where <- sprintf("Line %d: %s", numbers, trimws(lines[numbers]))
    stop(paste(c(message, where), collapse = "\n"), call. = FALSE)
  }
  statements <- tryCatch(
    parse(text = lines, srcfile = srcfilecopy(CODE, lines), keep.source = TRUE, encoding = "UTF-8"),
    error = function(error) {
      message <- conditionMessage(error)
      found <- regmatches(message, regexec("^<code>:([0-9]+):[0-9]+: ([^\n]*)", message))[[1]]
      if (!length(found)) fail(paste("Syntax error:", message), integer())
      fail(paste("Syntax error:", found[3]), as.integer(found[2]))
    }
  )
  overflow <- gettext("NAs produced by integer overflow", domain = "R")
  last <- NULL
  for (i in seq_along(statements)) {
    numbers <- attr(statements, "srcref")[[i]][1]
    tryCatch(
      withCallingHandlers(
        {
          last <- withVisible(eval(statements[i], globalenv()))
          # As at R's prompt. A ggplot is drawn only when it is printed.
          if (prints && last$visible) print(last$value)
        },
        error = function(error) numbers <<- c(numbers, lines_of(sys.calls())),
        warning = function(warning) {
          if (conditionMessage(warning)[1] %in% c(overflow, "NAs produced by integer64 overflow")) {
            stop(conditionMessage(warning), ". Use as.numeric() first.")
          }
        }
      ),
      error = function(error) fail(paste("Error:", conditionMessage(error)), numbers)
    )
  }
  last$value
}

lines_of <- function(calls) {
  unlist(lapply(calls, function(call) {
    place <- attr(call, "srcref")
    if (identical(attr(place, "srcfile")$filename, CODE)) place[1]
  }))
}

html_of <- function(last) {
  html <- get0("html", globalenv(), inherits = FALSE, ifnotfound = last)
  if (!is.character(html) || anyNA(html)) stop("The code must set the variable `html` to text.")
  paste(html, collapse = "\n")
}

# `shapes` says for each output whether it is a "list" or a "value".
write_outputs <- function(file, variable, shapes, before) {
  frame <- get0(variable, globalenv(), inherits = FALSE)
  if (!is.list(frame)) stop("The code replaced `", variable, "` with a ", class(frame)[1], ".")
  is_scalar <- variable == SCALARS
  height <- if (is.data.frame(frame)) nrow(frame) else max(0L, vapply(frame, NROW, 0L))
  if (is_scalar) height <- 1L
  if (variable %in% c("vs", "es") && !is.null(before)) {
    frame <- in_first_order(frame, height, before, variable, names(shapes))
  }
  undeclared <- setdiff(names(frame), c(names(shapes), names(before)))
  undeclared <- undeclared[!startsWith(as.character(undeclared), ".")]
  # A table's outputs may pick from its columns, unless they are just those that it had.
  if (length(undeclared) && (variable != "df" || identical(names(shapes), names(before)))) {
    stop(
      variable, ".", undeclared[1], " has no type. Add it to the parameter 'outputs', like `",
      variable, ".", undeclared[1], ": double`, or begin its name with a dot if it is not a result."
    )
  }
  write_array(file, height)
  for (i in seq_along(shapes)) {
    output <- paste0(variable, ".", names(shapes)[i])
    place <- match(names(shapes)[i], names(frame))
    if (is.na(place) && height > 0) {
      stop("The code did not set the output ", output, ". Set it, or take it out of 'outputs'.")
    }
    values <- if (is.na(place)) logical() else .subset2(frame, place)
    tryCatch(
      write_vector(file, as_column(values, height, shapes[[i]] == "list", is_scalar)),
      error = function(error) stop(output, ": ", conditionMessage(error))
    )
  }
}

as_column <- function(values, height, is_list, is_scalar) {
  if (is_scalar && is_list) return(list(values))
  if (is_list && is.matrix(values)) values <- split(c(values), c(row(values)))
  if (length(values) == 1) values <- rep(values, height)
  if (length(values) != height && !is.data.frame(values)) {
    stop("It has ", length(values), " values, and needs ", height, ".")
  }
  values
}

# Undoes any sorting, so that each value goes to its own vertex or edge.
in_first_order <- function(frame, height, before, variable, outputs) {
  if (height != nrow(before)) {
    stop(
      "`", variable, "` had ", nrow(before), " rows and now has ", height, ". The code can only ",
      "add attributes. To change the graph, use Create graph in R or a filter."
    )
  }
  rows <- attr(frame, "row.names")
  if (is.integer(rows) && is.unsorted(rows)) frame <- frame[order(rows), , drop = FALSE]
  for (name in setdiff(intersect(names(before), names(frame)), outputs)) {
    old <- as.vector(unclass(before[[name]]))
    new <- as.vector(unclass(frame[[name]]))
    if (is.atomic(old) && is.atomic(new) && !identical(old, new) &&
      identical(sort(old, method = "radix"), sort(new, method = "radix"))) {
      stop(
        "The rows of `", variable, "` were reordered and lost their numbers, as by merge() or ",
        "arrange(). Keep their order, for example by looking values up with match()."
      )
    }
  }
  frame
}
