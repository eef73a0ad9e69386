sandpiper_layer(backend_shell SEES base model files transport)
