sandpiper_layer(model SEES base)
