"""The model document, which a model file and a pickle both hold."""
