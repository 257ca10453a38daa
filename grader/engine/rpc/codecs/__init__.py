"""The types whose values are copied between the processes, and the trusted constructors that rebuild them."""
