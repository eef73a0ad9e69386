sandpiper_layer(backend_ssh SEES base model files transport backend_common backend_shell backend_engine)
