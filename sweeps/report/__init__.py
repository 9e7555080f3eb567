"""From a sweep's fold records to tables, figures and a page."""
