sandpiper_layer(assurance SEES base gateway model gate LINKS nlohmann_json::nlohmann_json)
