"""New tasks for any domain, proved before they are written."""
