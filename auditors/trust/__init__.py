"""How far each judge can be believed, and whether it may overrule the agent."""
