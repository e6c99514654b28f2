"""Value types and naming rules that all layers share."""
