"""with_libmultilabel.py train DATA FOLDER, or predict DATA FOLDER: the linear model of its quickstart."""

import sys

from libmultilabel import linear

job, data, folder = sys.argv[1:]
if job == "train":
    preprocessor = linear.Preprocessor()
    rows = preprocessor.fit_transform(linear.load_dataset("txt", data))["train"]
    model = linear.train_binary_and_multiclass(rows["y"], rows["x"], multiclass=True, options="-q")
    linear.save_pipeline(folder, preprocessor, model)
else:
    preprocessor, model = linear.load_pipeline(f"{folder}/linear_pipeline.pickle")
    rows = preprocessor.transform(linear.load_dataset("txt", test_path=data))["test"]
    print("\n".join(preprocessor.label_mapping[linear.predict_values(model, rows["x"]).argmax(axis=1)]))
