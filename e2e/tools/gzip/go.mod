module tools

go 1.27.3
