sandpiper_layer(transcripts SEES base model catalog store LINKS nlohmann_json::nlohmann_json SQLite::SQLite3)
