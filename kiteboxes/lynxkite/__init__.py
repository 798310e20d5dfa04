"""Opening LynxKite's workspaces. All that is specific to LynxKite is in this package."""
