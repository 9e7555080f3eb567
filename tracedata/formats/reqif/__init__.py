"""Reading ReqIF, and adding relations to it."""
