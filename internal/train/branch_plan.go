package train

// CheckBranch refuses the settings that a branch cannot have. It needs only those of the parent, which may not have begun.
func CheckBranch(origin Origin, s *Settings) error { return origin.check(s) }
