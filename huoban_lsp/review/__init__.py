"""What a project can do, told for a reviewer, and what a change lets it do."""
