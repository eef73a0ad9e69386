sandpiper_layer(monitor SEES base model store keeper gate)
