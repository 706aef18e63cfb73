package verdict

// OfAdvice is No if new requests and limits do not pass a plan, or if their replay still kills or evicts.
func OfAdvice(change *Verdict, harmed int) Status { return statusOf(change.failed || harmed > 0) }
