# Prints the entries of recycledHelicities (see fortran.h) for the matrix files that stock MadEvent links.
# A file counts as recycled if SMATRIX calls MATRIX as a subroutine.
function endStatement(    labels, count) {
  if (statement ~ /^DATA\(NHEL\(I,/) {
    split(statement, parts, "/")
    if (parts[1] ~ /,I=0,/) sub(/^[^,]*,/, "", parts[2]) # from 3.6 on, the combination's old number comes first
    count = split(parts[2], labels, ",")
    entries += count
    table = table parts[2] ",\n"
  } else if (match(statement, /^CALLMATRIX[0-9]+/)) {
    printf "%s, %d,\n%s", substr(statement, 11, RLENGTH - 10), entries, table
  }
  statement = ""
}

FNR == 1 { endStatement(); table = ""; entries = 0 }
/^[cC*!]/ || /^[ \t\r]*$/ { next }
{
  if ($0 !~ /^     [^ 0]/) endStatement()
  line = toupper(substr($0, 7))
  sub(/!.*/, "", line)
  gsub(/[ \t\r]/, "", line)
  if (length(statement) < 500) statement = statement line
}
END { endStatement() }
