skerry_test()
