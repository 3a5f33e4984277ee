"""An agent's tools: the decorator, the guard, and the other ways to give an agent a tool."""
