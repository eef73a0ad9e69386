sandpiper_layer(backend_registry SEES base model transport backend_common backend_daytona backend_engine backend_folder
                     backend_kubernetes backend_local backend_sandboxd backend_ssh)
