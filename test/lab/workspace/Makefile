run:
	@sample-operator
