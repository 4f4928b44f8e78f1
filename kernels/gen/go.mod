module github.com/thimble/thimble/kernels/gen

go 1.26.0
