"""The method of Behera, Lalanne and Ingold: a colour filter, then matching of layout signatures."""
