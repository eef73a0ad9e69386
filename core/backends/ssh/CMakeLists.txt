sandpiper_layer(backend_ssh SEES base model transport backend_common backend_engine)
