sandpiper_layer(monitor SEES base model store gate)
