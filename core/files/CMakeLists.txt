sandpiper_layer(files SEES base model)
