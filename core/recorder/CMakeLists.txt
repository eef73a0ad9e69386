sandpiper_layer(recorder SEES base model files store observer workspace gate monitor)
