complete --command sandpiperctl --arguments '(sandpiperctl --complete (commandline -opc)[2..] (commandline -ct | string collect -a))'
