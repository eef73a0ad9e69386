sandpiper_layer(fleet SEES base model backends store)
