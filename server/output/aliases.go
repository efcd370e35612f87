package output

// OutputOptions is the former name of [Options].
type OutputOptions = Options
