sandpiper_layer(assurance SEES base model fleet LINKS nlohmann_json::nlohmann_json)
