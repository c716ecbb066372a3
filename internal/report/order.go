package report

// CompareNames gives the order in which a report lists groups. Of two that it compares, the first is the baseline.
func CompareNames(a, b string) int { return compareText(a, b) }
