sandpiper_layer(workspace SEES base model)
