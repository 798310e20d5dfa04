"""The categories Workflow, Manage graph, and Parameters, plugs and wizards."""
