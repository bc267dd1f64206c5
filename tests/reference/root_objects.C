// Writes root_objects.root: root -l -b -q root_objects.C
// The tests hold what TTreeFormula of ROOT 6.40 gives for its five entries.
void root_objects() {
  TFile file("root_objects.root", "recreate");
  TTree tree("t", "t");
  double x, y;
  int i;
  bool flag;
  std::vector<double> v;
  std::vector<int> id, mother;
  ROOT::Math::PxPyPzEVector generic(3, 4, 12, 20);
  TLorentzVector lorentz(3, 4, 12, 20);
  TClonesArray tracks("TLorentzVector");
  tree.Branch("x", &x);
  tree.Branch("y", &y);
  tree.Branch("i", &i);
  tree.Branch("flag", &flag);
  tree.Branch("v", &v);
  tree.Branch("id", &id);
  tree.Branch("mother", &mother);
  tree.Branch("generic", &generic);
  tree.Branch("lorentz", &lorentz);
  tree.Branch("split", &tracks, 32000, 99);
  tree.Branch("unsplit", &tracks, 32000, 0);
  const double xs[] = {0, -2.5, 2.5, 3.5, -0.2}, ys[] = {0, 2, -1, 0, 3};
  for (int n = 0; n < 5; n++) {
    x = xs[n], y = ys[n], i = n - 1, flag = n % 2;
    v.clear(), id.clear(), mother.clear(), tracks.Clear();
    for (int k = 0; k < n % 4; k++) {
      v.push_back(-1.5 + k + 0.1 * n), id.push_back(100 + k), mother.push_back(k - 1);
      new (tracks[k]) TLorentzVector(k + 1, n, 2, 10 + k);
    }
    tree.Fill();
  }
  tree.Write();
}
