sandpiper_layer(delivery SEES base model transport store LINKS nlohmann_json::nlohmann_json)
