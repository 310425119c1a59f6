"""The blob store: a folder or an S3 bucket."""
