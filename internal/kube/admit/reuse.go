package admit

// Reuse shares the verdicts of an earlier server, which must have the same
// policies and version. The two must not be used at the same time.
func (s *Server) Reuse(earlier *Server) { s.verdicts = earlier.verdicts }
