"""The protocol between the runner and a worker. Requests are pickled; responses are plain data and never pickled."""
