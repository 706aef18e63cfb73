package diag

// Label reads "Deployment/web", or "shop/Deployment/web" outside the default namespace.
func (r Ref) Label() string {
	if r.Namespace == "" || r.Namespace == "default" {
		return r.Kind + "/" + r.Name
	}
	return r.Namespace + "/" + r.Kind + "/" + r.Name
}
