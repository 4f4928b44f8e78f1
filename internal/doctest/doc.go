// Package doctest holds the tests of the README and the pages under docs.
package doctest
