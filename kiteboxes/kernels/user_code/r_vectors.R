# Reading and writing vectors, in the format that r_vectors.py describes. It needs only base R.

read_array <- function(file, what) readBin(file, what, readBin(file, "integer"))

read_texts <- function(file) {
  count <- read_array(file, "integer")
  texts <- readBin(read_array(file, "raw"), "character", count)
  Encoding(texts) <- "UTF-8"
  texts
}

read_vector <- function(file) {
  header <- read_texts(file)
  kind <- header[1]
  undefined <- read_array(file, "integer")
  values <- switch(kind,
    character = , factor = , digits = , integer64 = read_texts(file),
    logical = , integer = , list = read_array(file, "integer"),
    read_array(file, "double")
  )
  if (kind == "list") {
    rows <- seq_along(values)
    owners <- structure(rep.int(rows, values), levels = as.character(rows), class = "factor")
    values <- unname(split(read_vector(file), owners))
    values[undefined] <- list(NULL)
    return(values)
  }
  values[undefined] <- NA
  if (kind == "integer64" && !requireNamespace("bit64", quietly = TRUE)) kind <- "digits"
  switch(kind,
    logical = as.logical(values),
    factor = factor(values),
    integer64 = bit64::as.integer64(values),
    digits = as_digits(values),
    Date = .Date(values),
    POSIXct = .POSIXct(values, header[2]),
    difftime = .difftime(values, "secs"),
    values
  )
}

write_array <- function(file, values) {
  writeBin(length(values), file)
  writeBin(values, file)
}

write_texts <- function(file, texts) {
  latin <- Encoding(texts) == "latin1"
  texts[latin] <- enc2utf8(texts[latin])
  if (!all(validUTF8(texts))) stop("It has text that is not UTF-8. Convert it with iconv().")
  write_array(file, writeBin(texts, raw(), useBytes = TRUE))
}

write_vector <- function(file, values) {
  if (inherits(values, "POSIXlt")) values <- as.POSIXct(values)
  if (is.data.frame(values)) stop("It is a data frame. Give each of its columns an output.")
  if (inherits(values, c("factor", "integer64"))) values <- as.character(values)
  if (inherits(values, "difftime")) units(values) <- "secs"
  kind <- c(intersect(class(values), c("Date", "POSIXct", "difftime")), typeof(values))[1]
  zone <- c(setdiff(attr(values, "tzone")[1], ""), "UTC")[1]
  attributes(values) <- NULL
  undefined <- switch(kind,
    list = vapply(values, is.null, NA),
    double = is.na(values) & !is.nan(values),
    logical = , integer = , character = , Date = , POSIXct = , difftime = is.na(values),
    stop("It is of type ", kind, ", which no attribute can hold.")
  )
  write_texts(file, c(kind, zone))
  write_array(file, which(undefined))
  switch(kind,
    list = {
      write_array(file, lengths(values))
      write_vector(file, items_of(values[!undefined]))
    },
    character = write_texts(file, values),
    logical = , integer = write_array(file, as.integer(values)),
    write_array(file, as.double(values))
  )
}

# unlist() is quick, but drops classes such as Date.
items_of <- function(lists) {
  classed <- vapply(lists, is.object, NA)
  if (!any(classed)) return(c(logical(), unlist(lists, recursive = FALSE, use.names = FALSE)))
  as_text <- function(x) if (inherits(x, c("factor", "integer64"))) as.character(x) else x
  # c() goes by the class of its first argument.
  do.call(c, lapply(c(list(lists[[which(classed)[1]]][0]), lists), as_text))
}

# Numbers that no double holds are text, which refuses to be compared or added up as text.
as_digits <- function(texts) structure(texts, class = c("digits", "character"))

refuse_digits <- function(...) {
  stop(
    "These numbers have too many digits for a double, so they are kept as text. Install the R ",
    "package bit64 to compute with 64-bit integers, or round them with as.numeric().",
    call. = FALSE
  )
}

for (generic in c("Math", "Summary", "mean", "xtfrm")) .S3method(generic, "digits", refuse_digits)
.S3method("[", "digits", function(x, ...) as_digits(NextMethod()))
.S3method("Ops", "digits", function(e1, e2) {
  if (.Generic %in% c("==", "!=")) NextMethod() else refuse_digits()
})
