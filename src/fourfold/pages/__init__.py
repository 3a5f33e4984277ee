"""The pages of the web app and of the HTML report."""
