sandpiper_layer(recorder SEES base model files git store observer workspace gate monitor team delivery)
