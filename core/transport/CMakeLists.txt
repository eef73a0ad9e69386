sandpiper_layer(transport SEES base model LINKS CURL::libcurl)
