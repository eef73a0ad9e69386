sandpiper_layer(protocol SEES base model LINKS nlohmann_json::nlohmann_json)
