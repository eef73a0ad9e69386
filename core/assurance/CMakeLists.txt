sandpiper_layer(assurance SEES base gateway model fleet LINKS nlohmann_json::nlohmann_json)
