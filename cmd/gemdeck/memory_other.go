//go:build !linux

package main

func unmapExecutable() {}
